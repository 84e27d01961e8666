"""Defines the plan format of spec-kit, Kiro and OpenSpec: a tasks.md beside the specs of each feature."""

import posixpath
from collections.abc import Iterable

from ralphkit.project.plan.formats.markdown import MarkdownFormat
from ralphkit.system.project_files import ProjectFiles

_FOLDERS_OF_FEATURES = ("specs", ".kiro/specs", "openspec/changes")
_FILE_NAME = "tasks.md"


class FeatureTasksFormat(MarkdownFormat):
    usual_paths = ()

    def handles(self, path: str) -> bool:
        feature, name = posixpath.split(path.lower())
        return name == _FILE_NAME and posixpath.dirname(feature) in _FOLDERS_OF_FEATURES

    def candidates(self, files: ProjectFiles) -> Iterable[str]:
        parents = map(files.spelling_of, _FOLDERS_OF_FEATURES)
        return (f"{parent}/{feature}/{_FILE_NAME}" for parent in parents for feature in files.names_in(parent))

    def feature_folder(self, path: str) -> str:
        return posixpath.dirname(path)


FORMAT = FeatureTasksFormat()
