"""Signals and children are the program's own: it gets each of them as it would without offblas."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest
from stress.test_device_faults import script
from stress.test_worker import SCALE, WORKERS
from support import OFFBLAS, ON_DEVICE, ON_DEVICE_FLAGS, PRELOAD, PRELUDE, REFERENCE, environment, python, run

OWN_FAULTS = """
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
void cblas_dcopy(), cblas_dgemm();
static void supply(int number, siginfo_t* fault, void* context) {
  void* page = (void*)((long)fault->si_addr & -(long)getpagesize());
  if (number == SIGSEGV) mprotect(page, getpagesize(), PROT_READ | PROT_WRITE);
  else mmap(page, getpagesize(), PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
int main(void) {
  const int n = 2048, bytes = 8 * n * n, file = fileno(tmpfile());
  sigaction(SIGNAL, &(struct sigaction){.sa_sigaction = supply, .sa_flags = SA_SIGINFO}, 0);
  if (ftruncate(file, bytes) != 0) return 2;
  double* a = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double* b = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (int i = 0; i < n * n; ++i) a[i] = 1;
  if (SIGNAL == SIGSEGV ? mprotect(b, bytes, PROT_READ) : ftruncate(file, 0)) return 2;
  cblas_dgemm(102, 111, 111, 300, 300, 300, 1.0, a, 300, a, 300, 0.0, b, 300);
  if (b[299 * 300] != 300) return 1;
  for (int j = 64; j < n; ++j) cblas_dcopy(n, a + j, n, b + j * n, 1);
  return b[n * n - 1] != 1;
}"""


@pytest.mark.parametrize("number", ["SIGSEGV", "SIGBUS"])
@pytest.mark.parametrize("mode", ["auto", "device"])
def test_a_fault_on_one_of_our_threads_goes_to_the_programs_handler(number, mode, tmp_path):
    linking = ["-x", "none", REFERENCE, "-o", tmp_path / "main"]
    run("cc", f"-DSIGNAL={number}", "-x", "c", "-", *linking, stdin=OWN_FAULTS)
    outcome = run(tmp_path / "main", LD_PRELOAD=PRELOAD, OFFBLAS_MODE=mode, OFFBLAS_MIN_FLOPS=1e6)
    assert outcome.calls("dgemm") == ((1, 0) if mode == "device" else (0, 1))


@pytest.mark.parametrize("stuck", ["clCreateContext", "clBuildProgram"])
def test_a_signal_ends_a_wait_for_the_driver_and_the_cpu_takes_that_call(stuck):
    code = f"""
import signal, threading, time
signal.signal(signal.SIGINT, lambda *_: None)
fail("{stuck}", 1, FOR_EVER, 0)
def interrupt():
    while control.last > 0: control.calls and os.kill(os.getpid(), signal.SIGINT), time.sleep(0.01)
(sender := threading.Thread(target=interrupt)).start()
scale()
control.last = 0
sender.join(), scale()
"""
    outcome = script(SCALE + code, timeout=100)
    assert (outcome.calls("dscal"), outcome.reasons("dscal")) == ((1, 1), {"device_starting": 1})


# Real-time signals queue, so each copy shows. It prints those that it gets.
LISTENER = """
import signal
wanted = [signal.SIGHUP, signal.SIGRTMIN, signal.SIGRTMIN + 1]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while True: print(signal.sigwaitinfo(wanted).si_signo, flush=True)
"""


@contextlib.contextmanager
def listener(*before, code="", **options):
    command = [*before, OFFBLAS, "run", "--report", "--", sys.executable, "-c", code + LISTENER]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, **options) as launcher:
        try:
            assert launcher.stdout.readline() == b"ready\n"
            yield launcher
        finally:
            launcher.kill()


@pytest.mark.parametrize("code", ["", "import os; os.setpgid(0, 0)\n"], ids=["in_the_group", "in_its_own"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whoever_it_is_addressed_to(send, code):
    with listener(code=code, start_new_session=True) as launcher:
        for _ in range(3):
            send(launcher.pid, signal.SIGRTMIN)
            launcher.send_signal(signal.SIGRTMIN + 1)
            assert [int(launcher.stdout.readline()) for _ in range(2)] == [signal.SIGRTMIN, signal.SIGRTMIN + 1]


def test_a_terminals_hang_up_arrives():
    ours, theirs = os.openpty()
    with listener("setsid", "--ctty", stdin=theirs) as launcher:
        os.close(ours)
        assert int(launcher.stdout.readline()) == signal.SIGHUP
    os.close(theirs)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_job_stops_and_goes_on(send):
    with listener(process_group=0) as launcher:
        send(launcher.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        send(launcher.pid, signal.SIGCONT)
        launcher.send_signal(signal.SIGRTMIN)
        assert int(launcher.stdout.readline()) == signal.SIGRTMIN


ADOPT = "import ctypes, os, sys; assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == 0\n"


@pytest.mark.parametrize("launcher", [[], [OFFBLAS, "run", *ON_DEVICE_FLAGS, "--"]], ids=["own_worker", "spare"])
def test_a_program_that_adopts_orphans_finds_no_worker_among_its_children(launcher):
    code = """
from stress.processes import wait_for_end
def expect_only(children):
    found = []
    try:
        while True: found.append(os.wait()[0])
    except ChildProcessError: assert found == children
for _ in range(2):
    multiply()
    expect_only([os.fork() or os._exit(0)])
    (worker,) = workers()
    os.kill(worker, 9), wait_for_end(worker), multiply()
    expect_only([])
"""
    command = [*launcher, sys.executable, "-c", PRELUDE + WORKERS + code]
    becoming = [sys.executable, "-c", ADOPT + "os.execv(sys.argv[1], sys.argv[1:])"]
    settings = {"OFFBLAS_REPORT": "", "timeout": 100}
    assert "its worker process died" in run(*becoming, *command, **({} if launcher else ON_DEVICE), **settings).stderr


def test_the_worker_does_not_volunteer_for_the_out_of_memory_killer():
    """A systemd unit or a Kubernetes container ends whole when any of its processes is killed for memory."""
    code = "multiply(); print(*(open(f'/proc/{each}/oom_score_adj').read() for each in ('self', *workers())))"
    own, workers = python(WORKERS + code, **ON_DEVICE).stdout.split()
    assert own == workers
