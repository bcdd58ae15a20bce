/*
 * A stack for each thread of a block. swapcontext makes a system call at every switch, so x86-64
 * has a switch of its own.
 */
#include <ucontext.h>

#include "t/emulator/emulator.h"

using namespace emulator;

char *emulator::fiber_stacks;
static void (*fiber_body)();

[[noreturn]] static void run_forever()
{
	for (;;) {
		fiber_body();
		suspend_fiber();
	}
}

#if defined(__x86_64__) && !defined(GNN_PORTABLE_FIBERS)

using context = void *; /* a stack pointer, below the saved registers and a return address */
constexpr int SAVED_REGISTERS = 6;

extern "C" void switch_context(context *from, context *to);

/* It leaves by a jump, since a return to another stack is always mispredicted. */
asm(R"(
	.pushsection .text
	.type switch_context, @function
switch_context:
	.irp register, rbp, rbx, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, (%rdi)
	mov (%rsi), %rsp
	.irp register, r15, r14, r13, r12, rbx, rbp
	pop %\register
	.endr
	pop %rax
	jmp *%rax
	.popsection
)");

static void prepare(context *fiber, char *stack)
{
	/* A function starts with its stack 8 bytes short of a multiple of 16. */
	void **entry = reinterpret_cast<void **>(stack + STACK_BYTES) - 2;

	*entry = reinterpret_cast<void *>(run_forever);
	*fiber = entry - SAVED_REGISTERS;
}

#else

using context = ucontext_t;

static void switch_context(context *from, context *to)
{
	swapcontext(from, to);
}

static void prepare(context *fiber, char *stack)
{
	getcontext(fiber);
	fiber->uc_stack.ss_sp = stack;
	fiber->uc_stack.ss_size = STACK_BYTES;
	makecontext(fiber, run_forever, 0);
}

#endif

static context scheduler;
static context fibers[MAX_THREADS];
static unsigned prepared_count;
static unsigned running;

void emulator::resume_fiber(unsigned fiber, void (*body)())
{
	if (!fiber_stacks)
		fiber_stacks = static_cast<char *>(reserve_pages(MAX_THREADS * STACK_BYTES));
	for (; prepared_count <= fiber; prepared_count++)
		prepare(&fibers[prepared_count], fiber_stacks + prepared_count * STACK_BYTES);
	fiber_body = body;
	running = fiber;
	switch_context(&scheduler, &fibers[fiber]);
}

void emulator::suspend_fiber()
{
	switch_context(&fibers[running], &scheduler);
}
