"""`python -m benchmarks [SECTION ...]` measures, and rewrites those tables in the manual."""

import os
import re
import subprocess
import sys

from benchmarks.common import ROOT, scratch_folder


def main(wanted):
    for page in sorted((ROOT / "docs").rglob("*.md")):
        rewrite(page, wanted)


def rewrite(page, wanted):
    # A table stands between <!-- module.function --> and <!-- end -->.
    sections = re.findall(r"<!-- (\w+\.\w+) -->", page.read_text("utf-8"))
    for section in [name for name in sections if not wanted or {name, name.split(".")[0]} & set(wanted)]:
        # A process for each, so that no peer's idle threads slow the next.
        code = f"import benchmarks.{section.split('.')[0]}; print(benchmarks.{section}())"
        with scratch_folder() as home:
            environment = os.environ | {"XDG_CONFIG_HOME": str(home), "XDG_STATE_HOME": str(home)}
            text = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment, encoding="utf-8")
        print(f"{section}\n{text}", flush=True)
        before, mark, rest = page.read_text("utf-8").partition(f"<!-- {section} -->")
        page.write_text(f"{before}{mark}\n{text}{rest[rest.index('<!-- end -->') :]}", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
