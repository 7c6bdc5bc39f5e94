package zkserver

// turns spreads nodes over the members, and moves a node on to the next each
// time that it connects, as a client with all their addresses would.
type turns map[string]int

func (t turns) next(node string, members int) int {
	turn, known := t[node]
	if !known {
		turn = len(t)
	}
	t[node] = turn + 1
	return turn % members
}
