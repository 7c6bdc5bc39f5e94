package zkserver

// A roundRobin spreads nodes over the members, and moves a node on to the next member
// each time that it connects, as a client with all their addresses would.
type roundRobin map[string]int

// next returns the index of the member that the node should try.
func (r roundRobin) next(node string, members int) int {
	place, known := r[node]
	if !known {
		place = len(r)
	}
	r[node] = place + 1
	return place % members
}
