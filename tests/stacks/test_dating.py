"""A project that has lain idle with no lock file gets the versions of its last commit, if the index has dates."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile
from datetime import date, timedelta

import pytest

from ralphkit.project.settings.loading import load_settings
from support.loopback import Handler, LoopbackServer
from support.projects import commands, existing, package

LAST_COMMIT = date.today() - timedelta(days=40)
DAY = LAST_COMMIT + timedelta(days=1)
PYTHON = {"requirements.txt": "dep", "tests/test_a.py": ""}
NODE = package({"test": "node --test"}, dependencies={"dep": "*"})


def idle(folder, monkeypatch, files, since=LAST_COMMIT):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"{since}T12:00:00Z")
        folder.git("init", "-q")
        folder.commit(files)
    return " ".join(folder.run("init").out.split())


@pytest.mark.parametrize(
    ("files", "flag"),
    [
        (PYTHON, "--uploaded-prior-to"),
        ({"pyproject.toml": "[tool.ruff]", "uv.lock": ""}, "ruff --exclude-newer"),
        (NODE, "--before"),
        ({**package({"test": "jest"}, "web"), "api/requirements.txt": ""}, "--before"),
    ],
)
def test_setup_keeps_to_the_day_and_init_says_so(folder, monkeypatch, files, flag):
    assert idle(folder, monkeypatch, files).count(f"as of {DAY}") == 1
    assert f"{flag}={DAY} || " in commands(folder)
    assert f"# What nothing pins comes as of {DAY}" in folder.read("ralphkit.yaml")


def test_a_lock_file_needs_no_date(folder, monkeypatch):
    assert str(DAY) not in idle(folder, monkeypatch, {**NODE, "package-lock.json": "{}"}) + folder.read("ralphkit.yaml")


def test_a_project_in_use_gets_todays_versions(folder):
    assert "as of" not in existing(folder, {**PYTHON, **NODE}) + folder.read("ralphkit.yaml")


def test_python_gets_no_packages_from_before_its_own_time(folder, monkeypatch):
    idle(folder, monkeypatch, PYTHON, since="2019-06-01")
    assert "2019" not in folder.read("ralphkit.yaml")


def wheel(version):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(f"dep-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: dep\nVersion: {version}\n")
        archive.writestr(f"dep-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"dep-{version}.dist-info/RECORD", "")
    return data.getvalue()


def tarball(version):
    manifest, entry = json.dumps({"name": "dep", "version": version}).encode(), tarfile.TarInfo("package/package.json")
    entry.size = len(manifest)
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(manifest))
    return data.getvalue()


class Index(Handler):
    """Serves `dep` to pip and to npm, in a version from before the last commit and in one from after it."""

    def do_GET(self):
        url, times = self.server.url, self.server.times
        pages, files, versions = {}, [], {}
        for version in ("1.0.0", "2.0.0"):
            name = f"dep-{version}-py3-none-any.whl"
            pages |= {f"/{name}": wheel(version), f"/{version}.tgz": tarball(version)}
            files.append({"filename": name, "url": f"{url}/{name}", "hashes": {}, "upload-time": times.get(version)})
            versions[version] = {"name": "dep", "version": version, "dist": {"tarball": f"{url}/{version}.tgz"}}
        for_npm = {"name": "dep", "dist-tags": {"latest": "2.0.0"}, "versions": versions}
        pages["/dep"] = json.dumps(for_npm | ({"time": times} if times else {})).encode()
        pages["/dep/"] = json.dumps({"meta": {"api-version": "1.1"}, "name": "dep", "files": files}).encode()
        self.answer(
            200 if self.path in pages else 404, pages.get(self.path, b""), "application/vnd.pypi.simple.v1+json"
        )


@pytest.fixture
def index():
    with LoopbackServer(Index) as server:
        yield server


@pytest.mark.network
@pytest.mark.parametrize("installer", ["pip", "npm"])
def test_the_real_installer_takes_the_old_version_unless_it_cannot(folder, monkeypatch, index, installer):
    if not shutil.which(installer):
        pytest.skip(f"{installer} is not installed")
    idle(folder, monkeypatch, {"requirements.txt": "dep"} if installer == "pip" else NODE)
    *preparing, install = load_settings(folder.root).setup
    url = index.url

    def shell(script):
        script = f'set -e; PATH="$PWD/.venv/bin:$PATH"\n{script}'
        return subprocess.check_output(["bash", "-c", script], cwd=folder.root, text=True)

    def installed(*days):
        index.times = {version: f"{day}T12:00:00Z" for version, day in zip(("1.0.0", "2.0.0"), days, strict=False)}
        listing = "cat .venv/lib/*/site-packages/dep-*/METADATA" if installer == "pip" else "npm ls"
        return shell(
            f"export PIP_INDEX_URL={url} npm_config_registry={url} npm_config_cache=$PWD/cache\n"
            f"rm -rf node_modules cache .venv/lib/*/site-packages/dep-*\n{install}\n{listing}"
        )

    shell("\n".join(preparing))
    assert "1.0.0" in installed(LAST_COMMIT, date.today())
    assert "2.0.0" in installed(date.today(), date.today())
    assert "2.0.0" in installed()
