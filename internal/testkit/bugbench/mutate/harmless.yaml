# Each mutant that no search should kill, and why it breaks no promise. The reasons are
# model-labelled: a model argued each from the code. The benchmark's report holds this list to its results.

"db/row.go:try:drop-if:1": It runs on the fenced recipe, where the condition is always true.
"etcd/cas.go:grant:drop-if:1": It runs on the fenced recipe, where the condition is always true.
"zookeeper/queue.go:claim:drop-if:2": It runs on the fenced recipe, where the condition is always true.

"db/row.go:deleteIfExpired:drop-conjunct:1": It also deletes other locks' rows, but only expired ones, which any waiter for those locks may delete.
"db/row.go:renewRow:drop-conjunct:1": The owner is drawn at random for each try, so it names at most one row without the lock's name.
"db/row.go:deleteRow:drop-conjunct:1": The owner is drawn at random for each try, so it names at most one row without the lock's name.

"etcd/cas.go:ensureLease:drop-if:1": Each try asks for a new lease. The last try lost, so its lease has no key, and it is left to run out.
"etcd/cas.go:revokeLater:drop-if:1": It asks to revoke lease 0, which never exists. The answer is "not found", which ends the clean-up.
