// Writers that tracking cannot see. Meeting one turns the cache off for good, so each test has its own
// process.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host_cache/resident/blind_spot.hpp"
#include "test/cache/probe.hpp"

namespace offblas::test {
namespace {

// What the body leaves on stderr must match, and it ends with the reason that nothing is resident.
void in_a_new_process(const char* pattern, const std::function<void()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    const Witness witness;
    body();
    witness.expect_calls(1);
    std::fprintf(stderr, "%ld mismatches: %s", cache_counts().mismatches.load(),
                 cache_counts().obstacle.text());
    _exit(testing::Test::HasFailure() || cache_counts().resident_bytes > 0 ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), pattern);
}

// A node of any driver will do. A container may have none, but is allowed to make one.
std::string unknown_device() {
  if (std::filesystem::exists("/dev/kmsg")) return "/dev/kmsg";
  std::string made = testing::TempDir() + "kmsg";
  mknod(made.c_str(), S_IFCHR | 0600, makedev(1, 11));
  return made;
}

void expect_no_hits(const Matrix& a) {
  for (int round = 0; round < 4; ++round) {
    const Use next = use(a);
    EXPECT_TRUE(next.is_right && !next.is_hit);
  }
}

TEST(BlindSpot, TheSamplesCatchAnUnseenRewrite) {
  in_a_new_process("^1 mismatches: an operand changed", [] {
    const Region region;
    const Matrix a{region.data};
    ASSERT_TRUE(becomes_resident(a));
    write_unseen(a, a.elements().subspan(50000, 2100));
    expect_no_hits(a);
  });
}

TEST(BlindSpot, VerifyingCatchesOneUnseenElement) {
  in_a_new_process("^offblas: a resident operand had changed unseen.*\n1 mismatches", [] {
    setenv("OFFBLAS_CACHE", "verify", 1);
    const Region region;
    const Matrix a{region.data};
    ASSERT_TRUE(becomes_resident(a));
    a.data[7] += 1;
    EXPECT_TRUE(use(a).is_right && use(a).is_hit);
    write_unseen(a, a.elements().subspan(50000, 1));
    expect_no_hits(a);
  });
}

TEST(BlindSpot, AFixedBufferOfIoUringEndsResidence) {
  in_a_new_process("0 mismatches: .*io_uring", [] {
    const Region region;
    const Matrix a{region.data};
    ASSERT_TRUE(becomes_resident(a));
    io_uring_params parameters{};
    const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    const iovec buffer{a.data + page, static_cast<size_t>(page)};
    ASSERT_EQ(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1), 0);
    expect_no_hits(a);
  });
}

TEST(BlindSpot, AsynchronousIoPreventsResidence) {
  in_a_new_process("AIO", [] {
    aio_context_t context = 0;
    ASSERT_EQ(syscall(SYS_io_setup, 1, &context), 0);
    expect_no_hits({Region().data});
  });
}

TEST(BlindSpot, AnUnknownDeviceThatIsOpenEndsResidence) {
  in_a_new_process("0 mismatches: the program uses /.*kmsg", [] {
    const Region region;
    const Matrix a{region.data};
    ASSERT_TRUE(becomes_resident(a));
    ASSERT_GE(open(unknown_device().c_str(), O_PATH), 0);
    a.data[page] += 1;
    expect_no_hits(a);
  });
}

TEST(BlindSpot, ADeviceIsKnownByItsNodeAndNotByItsName) {
  const auto writer_in = [](const std::string& name) {
    return unseen_writer({{{0, page}, false, name}}, {"/proc/self/fd/none"});
  };
  for (const char* harmless : {"", "[heap]", "/dev/zero", "/dev/zero (deleted)", "/dev/shm/a (deleted)",
                               "/memfd:a (deleted)", "/proc/self/exe"})
    EXPECT_EQ(writer_in(harmless), "") << harmless;
  const std::string device = unknown_device();
  for (const std::string unknown :
       {device.c_str(), "/dev/accel0 (deleted)", "/dmabuf:", "anon_inode:[kvm-vcpu]", "socket:[1]"})
    EXPECT_EQ(writer_in(unknown), "the program uses " + unknown + ", whose writes cannot be tracked");
}

TEST(BlindSpot, TerminalsPipesSocketsAndEventsAreHarmless) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  Descriptors descriptors;
  for (const int file :
       {ends[0], ends[1], open("/dev/null", O_RDWR), open("/dev/urandom", O_RDONLY),
        open("/dev/ptmx", O_RDWR | O_NOCTTY), open("/", O_RDONLY), socket(AF_INET, SOCK_STREAM, 0),
        socket(AF_UNIX, SOCK_DGRAM, 0), eventfd(0, 0), epoll_create(1)}) {
    ASSERT_GE(file, 0);
    descriptors.push_back("/proc/self/fd/" + std::to_string(file));
  }
  EXPECT_EQ(unseen_writer(read_memory_map(), descriptors), "");
}

class Library : public testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(Library, ThatCanWriteUnseenPreventsResidence) {
  in_a_new_process(GetParam().second, [] {
    const int file = memfd_create(GetParam().first, MFD_CLOEXEC);
    map_at(nullptr, page, MAP_PRIVATE, file);
    expect_no_hits({Region().data});
  });
}

INSTANTIATE_TEST_SUITE_P(BlindSpot, Library,
                         testing::Values(std::pair("/libmpi.so.40", "MPI"),
                                         std::pair("/libibverbs.so.1", "RDMA"),
                                         std::pair("/libcudart.so.13", "GPU runtime")));

TEST(NoTracking, LeavesEverythingWorking) {
  in_a_new_process("userfaultfd is refused", [] {
    std::array<sock_filter, 4> rules{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{rules.size(), rules.data()};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    expect_no_hits({Region().data});
  });
}

}  // namespace
}  // namespace offblas::test
