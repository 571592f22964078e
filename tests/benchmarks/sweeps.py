"""What a sweep costs beside its solves: python tests/benchmarks/sweeps.py"""

import os
import tempfile
import time

import onlinelearn as ol

POINTS = 1000
MODEL = ol.SCM(ol.Teacher.isotropic(3))


def curve(seed):
    return ol.solve(MODEL, MODEL.random_student(3, seed=seed), 0.1, until=3000)


def loop():
    for seed in range(POINTS):
        curve(seed)


def swept(**options):
    ol.sweep(curve, {"seed": range(POINTS)}, **options)


def seconds(work, **options):
    began = time.perf_counter()
    work(**options)
    return time.perf_counter() - began


def main():
    os.environ["ONLINELEARN_PROGRESS"] = "0"
    curve(0)
    solves = seconds(loop)
    print(f"{POINTS} committee curves at K = 3, in a plain loop: {solves:.2f} s")

    def report(case, **options):
        taken = seconds(swept, **options)
        print(f"  {case:34}{taken:6.2f} s  {taken / solves:5.2f} of the loop", flush=True)

    report("default, starting the workers")
    report("default, workers already up")
    with tempfile.TemporaryDirectory() as store:
        report("default, filling a store", store=store)
        report("all read from the store", store=store)
    os.environ["ONLINELEARN_THREADS"] = "1"
    report("one core")


if __name__ == "__main__":
    main()
