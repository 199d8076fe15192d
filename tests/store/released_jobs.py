"""Runs the jobs of `jobs.json` with a release's code, which must come first on the path.

A job that names a training gets SIGTERM in the middle of it, is copied to `stopped`, and is then
run to its end.
"""

import json
import shutil
import signal
from pathlib import Path

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.runtime import interrupts


def run_until(arguments, saved):
    on_any_host, checks = interrupts.hosts.on_any_host, []

    def watching(condition):
        if interrupts._signals.deferred and any(Path().glob(saved)):
            checks.append(condition)
            if len(checks) == 2:
                signal.raise_signal(signal.SIGTERM)
        return on_any_host(condition)

    interrupts.hosts.on_any_host = watching
    assert main(arguments) == 128 + signal.SIGTERM
    interrupts.hosts.on_any_host = on_any_host


if __name__ == "__main__":
    assert Path(jaxsocial.__file__).is_relative_to(Path("code").resolve())
    plan, found = json.loads(Path("jobs.json").read_text()), {}
    for name, (arguments, encoders, training) in plan["jobs"].items():
        if training:
            run_until(arguments, f"runs/*/progress/{training}/group-0/[0-9]*")
            shutil.copytree("runs", f"stopped/{name}/runs")
        assert main(arguments) == 0
        (workdir,) = Path("runs").iterdir()
        workdir = shutil.move(workdir, Path(name))
        for encoder in encoders:
            settings = {"edges": plan["edges"], "explain": True, "encoder": encoder}
            found[f"{name}/{encoder}"] = jaxsocial.predict(workdir, plan["posts"], **settings).rows
        if encoders:
            jaxsocial.export(workdir, f"exports/{name}", encoder=encoders[-1], **plan["export"])
    Path("predictions.json").write_text(json.dumps(found))
