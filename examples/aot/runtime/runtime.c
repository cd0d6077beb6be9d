// The runtime of the programs that aot compiles. It has no collector.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

long aot_main(int argument);

// A failed check ends the program with a status of its own.
void aot_null(void) { _exit(11); }
void aot_bounds(void) { _exit(12); }
void aot_div_zero(void) { _exit(13); }

long *aot_new(int words) {
	if (words < 0) _exit(14);
	long *object = calloc(words + 1L, sizeof *object);
	if (!object) _exit(15);
	object[0] = words;
	return object;
}

// A fault in the first page is a null check that was folded into an access.
static void on_fault(int number, siginfo_t *info, void *context) {
	if ((unsigned long)info->si_addr < 4096) aot_null();
	abort();
}

int main(int argc, char **argv) {
	sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
	printf("%ld\n", aot_main(argc > 1 ? atoi(argv[1]) : 0));
	return 0;
}
