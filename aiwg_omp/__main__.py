from aiwg_omp.cli import run

run()
