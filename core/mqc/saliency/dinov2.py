"""DINOv2's files, for the export and the evaluation."""

from mqc.models.hub import DINOV2

REPOSITORY, REVISION = DINOV2.repository, DINOV2.revision
find_backbone, has_backbone, backbone_digest = DINOV2.fetch, DINOV2.is_present, DINOV2.digest
