"""Defines the plan format of spec-kit, Kiro and OpenSpec: a tasks.md beside the specs of each feature."""

import posixpath
from collections.abc import Iterable

from ralphkit.project.plan.formats.markdown import MarkdownFormat
from ralphkit.system.user_files import CaseInsensitivePaths

_FOLDERS_OF_FEATURES = ("specs", ".kiro/specs", "openspec/changes")
_FILE_NAME = "tasks.md"


class FeatureTasksFormat(MarkdownFormat):
    usual_paths = ()

    def handles(self, path: str) -> bool:
        feature, name = posixpath.split(path.lower())
        return name == _FILE_NAME and posixpath.dirname(feature) in _FOLDERS_OF_FEATURES

    def candidates(self, spelling: CaseInsensitivePaths) -> Iterable[str]:
        root = spelling.root
        features = (each for parent in _FOLDERS_OF_FEATURES for each in sorted((root / spelling.of(parent)).glob("*/")))
        return ((feature.relative_to(root) / _FILE_NAME).as_posix() for feature in features)

    def feature_folder(self, path: str) -> str:
        return posixpath.dirname(path)


FORMAT = FeatureTasksFormat()
