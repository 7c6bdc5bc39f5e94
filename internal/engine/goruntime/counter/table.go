package counter

// A Table describes the counters of one compiled package. It is compiled into the package as
// JSON, so a binary needs no sources to name its lines. It has no path that is peculiar to a machine.
type Table struct {
	Package   string // the import path; that of the package under test for its external tests too
	Functions []Function
}

// A Function is a declaration or a literal that has counters.
type Function struct {
	File     string // without its folder
	Receiver string // the name of a method's type
	Name     string // empty for a literal
	// Parent is the index of the function in which a literal is written, or NoParent. It comes earlier in the Table.
	Parent int
	Span
	// Blocks are in the order of the source, and the first is the function's entry. They leave out those of its literals.
	Blocks []Block
}

// NoParent is the Parent of a function that is inside no other with counters.
const NoParent = -1

// A Block is a statement that has a counter. Its Span goes on through the statements that cannot run unless it has.
type Block struct {
	Span
	// Counter is its index among the package's counters.
	Counter int
}

// A Span is some lines of a file, with the text of the first.
type Span struct {
	First, Last int
	Text        string
}
