package postgres

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// A fuzzer seldom hits on a type's oid together with a value of nearly the right shape.
func TestAnyBytesOfAnyTypeAreShown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const pastBuiltIn = 6200
	for oid := range uint32(pastBuiltIn) {
		for size := 1; size <= 40; size++ {
			b := make([]byte, size)
			for i := 3; i < size; i += 4 { // small numbers, as lengths and counts are
				b[i] = []byte{0, 1, 1, 2, 4, 8, 255}[random.IntN(7)]
			}
			if random.IntN(2) == 0 {
				b[random.IntN(size)] = byte(random.Uint32())
			}
			require.NotEmpty(t, binaryValue(b, oid).Text, "%x as type %d", b, oid)
		}
	}
}
