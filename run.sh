#!/usr/bin/env bash
# ./run.sh [flags]   set up, then experiments/run.py (default: --task=hate --encoder=gat)
# ./run.sh test      set up, then the tests; further arguments go to pytest
# ./run.sh install cuda12|cuda13|tpu   set up, with JAX for that accelerator
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv

if ! cmp -s "$root/setup.cfg" "$venv/installed-setup.cfg"; then
  python=${PYTHON:-python3}
  "$python" - < "$root/jaxsocial/supported.py"
  echo "Installing into $venv (once; a minute or two)" >&2
  "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --editable "${root}[test]" >&2
  cp "$root/setup.cfg" "$venv/installed-setup.cfg"
fi

if [ "${1:-}" = install ]; then
  case "${2:-}" in
    "") exit ;;
    cuda | cuda12 | cuda13 | tpu) exec "$venv/bin/python" -m pip install --quiet --editable "${root}[$2]" ;;
    *)
      echo "error: ./run.sh install takes cuda12, cuda13, tpu or nothing, not '$2'." >&2
      exit 1
      ;;
  esac
fi
if [ "${1:-}" = test ]; then
  cd "$root"
  exec "$venv/bin/python" -m pytest "${@:2}"
fi
exec "$venv/bin/python" "$root/experiments/run.py" "$@"
