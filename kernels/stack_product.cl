// After a stack of products: a member that has overflowed, or met a NaN, is one that the caller may warn of.

INLINE void judge(Member member) { decline_unless_finite(member, member.x); }

STACK_KERNELS(judge, 0)
