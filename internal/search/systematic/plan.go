package systematic

// A Plan is the size of what an Explorer has planned. Shard files store it.
type Plan struct {
	// Points counts the points that get a first fault, and Clients has the sizes of the programs that they are in.
	Points  int   `json:"points"`
	Clients []int `json:"clients"`
	// Levels has an entry for each depth that has been begun, from 0.
	Levels []Level `json:"levels"`
}

// A Level is the cases with one number of faults.
type Level struct {
	Placements int `json:"placements"`
	// Known says that Placements will not grow.
	Known bool `json:"known"`
}
