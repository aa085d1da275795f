"""CPD's two backbones. Each has a shared stem and two copies of its deep stages, named as in the authors' files."""

from collections import OrderedDict

from torch import Tensor, nn


class TwoBranches(nn.Module):
    widths: tuple[int, int, int]
    """Of the stem's output and of the two deep stages."""
    stages: tuple[str, str]

    def stem(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def deep(self, features: Tensor, branch: int) -> list[Tensor]:
        """The stem's features and the two stages', finest first."""
        found = [features]
        for stage in self.stages:
            found.append(self.get_submodule(f"{stage}_{branch}")(found[-1]))
        return found


class Vgg(TwoBranches):
    widths, stages = (256, 512, 512), ("conv4", "conv5")

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = _vgg_stage("conv1_{}", (3, 64, 64))[1:]
        self.conv2 = _vgg_stage("conv2_{}", (64, 128, 128))
        self.conv3 = _vgg_stage("conv3_{}", (128, 256, 256, 256))
        for branch in (1, 2):
            for stage, inputs in zip(self.stages, self.widths, strict=False):
                self.add_module(f"{stage}_{branch}", _vgg_stage(f"{stage}_{{}}_{branch}", (inputs, 512, 512, 512)))

    def stem(self, images: Tensor) -> Tensor:
        features: Tensor = self.conv3(self.conv2(self.conv1(images)))
        return features


def _vgg_stage(name: str, widths: tuple[int, ...]) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict(pool=nn.AvgPool2d(2))
    for number in range(1, len(widths)):
        layers[name.format(number)] = nn.Conv2d(widths[number - 1], widths[number], 3, padding=1)
        layers[f"relu{number}"] = nn.ReLU()
    return nn.Sequential(layers)


class ResNet(TwoBranches):
    widths, stages = (512, 1024, 2048), ("layer3", "layer4")

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2 = _resnet_stage(64, 256, blocks=3, stride=1), _resnet_stage(256, 512, blocks=4)
        for branch in (1, 2):
            self.add_module(f"layer3_{branch}", _resnet_stage(512, 1024, blocks=6))
            self.add_module(f"layer4_{branch}", _resnet_stage(1024, 2048, blocks=3))

    def stem(self, images: Tensor) -> Tensor:
        features: Tensor = self.layer2(
            self.layer1(nn.functional.max_pool2d(self.bn1(self.conv1(images)).relu(), 3, 2, 1))
        )
        return features


def _resnet_stage(inputs: int, outputs: int, *, blocks: int, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(
        _Bottleneck(inputs, outputs, stride), *(_Bottleneck(outputs, outputs, 1) for _ in range(blocks - 1))
    )


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        narrow = outputs // 4
        self.conv1, self.bn1 = nn.Conv2d(inputs, narrow, 1, bias=False), nn.BatchNorm2d(narrow)
        self.conv2, self.bn2 = nn.Conv2d(narrow, narrow, 3, stride, 1, bias=False), nn.BatchNorm2d(narrow)
        self.conv3, self.bn3 = nn.Conv2d(narrow, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)] * (inputs != outputs)
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, features: Tensor) -> Tensor:
        narrow = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu())).relu()
        summed: Tensor = self.bn3(self.conv3(narrow)) + self.downsample(features)
        return summed.relu()
