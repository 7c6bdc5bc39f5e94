package cause

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAValueThatIsNotTextIsOneWord(t *testing.T) {
	assert.Equal(t, []string{"put", "/a", `"é\x1f, \"Z\x00"`, "lease", "7"}, words(`put /a "é\x1f, \"Z\x00" lease 7`))
	assert.Equal(t, []string{"a", "b", `"\x00"`}, words(`"a" b "\x00"`))
	assert.Equal(t, []string{"id", "7f3a9"}, words(`"{\"id\",\"7f3a9\"}"`))
}
