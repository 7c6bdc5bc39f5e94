// Package barrier knows when a child process on simulated time is quiet, and what it waits for.
// It understands no wire protocol.
//
// A [Watch] is the barrier itself, for a client or a server: it asks the kernel whether every task of
// a process tree is asleep. [Timeouts] are the times for which those tasks wait, which the shim
// (../shim/waits.c) publishes in shared memory. Simulated time moves only while the process is quiet.
//
// The thread of an [EventLoop] says itself when it is idle, and the Watch asks the kernel only if that thread has woken another.
//
// A client's threads take turns by themselves (../shim/threads.c), and the Watch steps in only if one keeps the turn.
//
// A [Stepper] gives the turns in a server that has a thread or a process for each connection, as MariaDB
// and PostgreSQL do. The shim (../shim/turns.c) holds such a task when its wait is over, and
// the Stepper lets one go on at a time, so that sessions that wake together never race.
package barrier
