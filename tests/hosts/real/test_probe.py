import json,pytest,time
from coedit import hosts
from tests.hosts.real.programs import PROGRAMS
from pathlib import Path
@pytest.fixture
def host(name, world, model, pytestconfig):
    repo = world.repo("the user's repo", install=False)
    program = PROGRAMS[name](repo, model, Path(pytestconfig.getoption("hosts_in")))
    program.configure()
    print(hosts.install(name, repo.location)); open(repo.location.file("installed"),"w")
    import stat
    program.trust()
    print(hosts.check(repo.location))
    return program

from tests.hosts.real.model import Call
@pytest.mark.parametrize("folder",[".","sub"])
def test_probe(host,folder):
    r=host.repo; r.write("sub/x",["x"]); t=time.time()
    print(host.run(host.shell("sleep 3"), host.whose("a.py"), folder=folder,options=["--debug-file","/work/scratch/hosts/dbg"+folder] if host.name=="claude" else [])[-500:], time.time()-t)
    print(host.model.requests[-1][-300:] if host.name=="codex" else "")
    open(f"/work/scratch/hosts/req-{host.name}{folder}","w").write(host.model.requests[-1])
