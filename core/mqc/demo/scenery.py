"""A patch of mossy ground, and a branch above it."""

import cv2
import numpy as np

from mqc.demo.paint import Layer, blur, floats, lit, mix, noise
from mqc.imaging.arrays import Floats
from mqc.imaging.geometry import Size


def ground(random: np.random.Generator, size: Size) -> Floats:
    grain = noise(random, size, feature=5, octaves=2)
    soil = mix((112, 96, 76), (168, 152, 126), 0.5 + 0.25 * noise(random, size, feature=60))
    picture = lit(soil * (1 + 0.05 * grain[..., None]), 2.5 * noise(random, size, feature=26) + 0.3 * grain)
    for _ in range(size.area // 1500):
        _drop(picture, _pebble(random), random)
    moss = blur(floats(noise(random, size, feature=170, octaves=6) > 0.25), 2)
    tufts = noise(random, size, feature=7, octaves=3)
    green = mix((58, 88, 34), (132, 160, 62), 0.5 + 0.16 * tufts + 0.2 * noise(random, size, feature=50))
    picture = Layer(lit(green, 0.8 * tufts), moss).over(picture, elevation=2)
    for _ in range(size.area // 30000):
        _drop(picture, _leaf(random), random)
    return blur(picture, 0.6)


def branch(random: np.random.Generator, length: int, thickness: float) -> Layer:
    size = Size(round(thickness * 1.5) + 50, length)
    y, x = np.mgrid[: size.height, : size.width].astype(np.float32)
    axis = size.width / 2 + 12 * np.sin(y / 95)
    radius = thickness / 2 * (1 + 0.05 * noise(random, Size(1, length), feature=70))
    inside = 1 - ((x - axis) / radius) ** 2
    furrows = floats(cv2.resize(noise(random, Size(size.width, length // 6), feature=7, octaves=3), size))
    bark = mix((72, 54, 40), (140, 116, 90), 0.5 + 0.2 * furrows)
    bark = mix(bark, (150, 160, 128), 0.8 * (noise(random, size, feature=30) - 1))
    return Layer(lit(bark, radius * np.sqrt(inside.clip(0)) + 0.9 * furrows), (inside * radius / 3).clip(0, 1))


def _pebble(random: np.random.Generator) -> Layer:
    radius = 2.5 + random.exponential(3)
    size = Size(*[round(2.6 * radius) + 10] * 2)
    y, x = np.mgrid[: size.height, : size.width].astype(np.float32) - size.width / 2
    inside = 1 - (x / radius) ** 2 - (y / radius / random.uniform(0.6, 1)) ** 2
    inside += 0.12 * noise(random, size, feature=radius * 1.5, octaves=1)
    stone = random.uniform(95, 185) * floats([1.03, 0.98, random.uniform(0.8, 0.95)])
    color = stone * (1 + 0.05 * noise(random, size, feature=3, octaves=1)[..., None])
    return Layer(lit(color, 0.6 * radius * np.sqrt(inside.clip(0))), (inside * radius / 2).clip(0, 1))


def _leaf(random: np.random.Generator) -> Layer:
    size, half = Size(96, 96), random.uniform(20, 38)
    y, x = np.mgrid[:96, :96].astype(np.float32) - 48
    turn = random.uniform(0, 2 * np.pi)
    along, across = x * np.cos(turn) + y * np.sin(turn), np.abs(y * np.cos(turn) - x * np.sin(turn))
    width = 0.42 * half * (1 - (along / half) ** 2) * (1 - 0.3 * along / half)
    veins = np.maximum(np.exp(-(across**2)), 0.6 * np.cos((along - across) / 2.6) ** 16)
    blade = mix((108, 104, 48), (150, 120, 62), random.random() + 0.2 * noise(random, size, feature=16))
    color = lit(mix(blade, (180, 168, 104), 0.6 * veins), 0.3 * across - 0.5 * veins)
    return Layer(color, floats((width - across).clip(0, 1) * (np.abs(along) < half)))


def _drop(picture: Floats, thing: Layer, random: np.random.Generator) -> None:
    height, width = thing.alpha.shape
    top, left = random.integers([picture.shape[0] - height, picture.shape[1] - width])
    patch = picture[top : top + height, left : left + width]
    patch[:] = thing.over(patch, elevation=2)
