/* glibc 2.32 added this flag, and the system's archives and headers use it. 0, "there may be threads", is always safe.
 */
char __libc_single_threaded = 0; /* NOLINT(bugprone-reserved-identifier) */
