import pytest

from ralphkit.system.git.repository import Repository
from ralphkit.verify.dependencies import new_dependencies

MANIFESTS = {
    "pyproject.toml": "[project]\ndependencies = ['old>=VERSION']\n[dependency-groups]\ndev = ['NAME[x]']",
    "web/package.json": '{"dependencies": {"old": "VERSION"}, "devDependencies": {"NAME": "1"}}',
    "Cargo.toml": "[dependencies]\nold = 'VERSION'\n[target.unix.dev-dependencies]\nNAME = {features = ['x']}",
    "go.mod": "module m\nrequire old vVERSION\nrequire (\n\tNAME v1\n\tother-NAME v1 // indirect\n)\n",
}


@pytest.mark.parametrize(("name", "text"), MANIFESTS.items())
def test_a_new_name_is_a_new_dependency_and_a_new_version_is_not(repo, name, text):
    repo.commit({name: text.replace("VERSION", "1").replace("NAME", "gone")})
    repo.write({name: text.replace("VERSION", "2").replace("NAME", "new")})
    repository = Repository(repo.root)
    assert list(new_dependencies(repository, repository.edits(repository.work_tree()))) == [(name, ["new"])]
