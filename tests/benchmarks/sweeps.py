"""What a sweep costs beside its solves: python tests/benchmarks/sweeps.py"""

import os
import tempfile
import time

import onlinelearn as ol

POINTS = 1000
MODEL = ol.SCM(ol.Teacher.isotropic(3))


def curve(seed):
    return ol.solve(MODEL, MODEL.random_student(3, seed=seed, asymmetry=1e-12), 0.1, until=3000)


def loop():
    for seed in range(POINTS):
        curve(seed)


def swept(**options):
    ol.sweep(curve, {"seed": range(POINTS)}, **options)


def seconds(work, clock=time.perf_counter, **options):
    began = clock()
    work(**options)
    return clock() - began


def one_core():
    """By CPU time, and the best of three turns each, so that other programs matter little."""
    os.environ["ONLINELEARN_THREADS"] = "1"
    turns = [[seconds(work, time.process_time) for work in (loop, swept)] for _ in range(3)]
    solves, taken = map(min, zip(*turns, strict=True))
    print(
        f"On one core: {taken:.2f} s of CPU, {taken / solves:.2f} of the loop's {solves:.2f} s, "
        f"or {1000 * (taken - solves) / POINTS:.2f} ms more for each point"
    )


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
    one_core()


if __name__ == "__main__":
    main()
