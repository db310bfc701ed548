"""Run benchmarks, one after another, and print their tables as Markdown."""

import argparse
import importlib
import platform

from threadpoolctl import threadpool_limits

LDA_SUITES = "sweeps", "scale", "cluster", "quality", "operations", "footprint", "reading"
SUITES = (
    *LDA_SUITES,
    "stop_lists",
    "preparing",
    "covariates",
    "supervised",
    "labeled",
    "seeded",
    "seed_weight",
    "variational",
    "admixture",
    "mmsb",
    "hdp",
    "effects",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    print(f"{platform.platform()}, Python {platform.python_version()}")
    for name in parser.parse_args().suites:
        suite = importlib.import_module(f"benchmarks.{name}")
        with threadpool_limits(1, user_api="blas"):
            tables = suite.run()
        for table in tables if isinstance(tables, list) else [tables]:
            print(f"\n## {name}\n\n{table.to_markdown(index=False)}", flush=True)


if __name__ == "__main__":
    main()
