import os
import subprocess
import sys

PROGRAM = """
import sys, pathlib
from jaxsocial.report.events import write_events
write_events(pathlib.Path(sys.argv[1]), {"losses": [[0.5]]}, [0])
print("torch" in sys.modules)
"""


def test_writing_events_does_not_load_pytorch(tmp_path):
    (tmp_path / "torch.py").write_text("Tensor = None")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    command = [sys.executable, "-c", PROGRAM, tmp_path]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}, text=True)
    assert printed == "False\n" and (tmp_path / "seed-0" / "events.out.tfevents.0").exists()
