package html

// The most and the least operations that a finding's timeline is given room for.
const (
	maxOps = 1000
	minOps = 30
)

// maxBlock is the most characters that a page quotes of a story, a stack or a schedule.
const maxBlock = 8000

// A room is how much a page may hold.
type room struct {
	// ops bounds the operations of each timeline. Every other list is bounded in proportion.
	ops int
	// told is how many findings are on the page, and drawn how many of those have pictures.
	told, drawn int
}

func ampleRoom(findings int) room { return room{ops: maxOps, told: findings, drawn: findings} }

// less returns the next smaller room. It gives up detail first, then the pictures of the
// least severe findings, and then those findings. In the end it has room for none.
func (r room) less() room {
	switch {
	case r.ops/2 >= minOps:
		r.ops /= 2
	case r.drawn > 1:
		r.drawn /= 2
	case r.told > 1:
		r.told /= 2
	case r.drawn > 0:
		r.drawn = 0
	default:
		r.told = 0
	}
	return r
}

func (r room) logLines() int { return r.ops / 10 }

func (r room) hangs() int { return min(12, r.ops/30) }

// viewBytes bounds all of porcupine's views together.
func (r room) viewBytes() int { return r.ops * 1000 }
