package mysql_test

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// An attributeClient asks for query attributes, as the clients of other languages do and go-sql-driver does not.
type attributeClient struct {
	t    *testing.T
	conn net.Conn
}

func newAttributeClient(t *testing.T, n *sim.Node) attributeClient {
	conn, err := n.Dial(n.Context(), "tcp", n.Addr(0))
	require.NoError(t, err)
	n.Cleanup(conn.Close)
	c := attributeClient{t, conn}
	c.read(1)
	c.send(1, "\x09\x82\x08\x09\x00\x00\x00\x01\x2d"+string(make([]byte, 23))+"locksim\x00\x00locksim\x00caching_sha2_password\x00", 1)
	return c
}

// send returns the last of the answer's packets.
func (c attributeClient) send(number int, payload string, answers int) string {
	_, err := c.conn.Write(packets(number, payload))
	require.NoError(c.t, err)
	return c.read(answers)
}

func (c attributeClient) read(count int) string {
	var payload []byte
	for range count {
		var header uint32
		require.NoError(c.t, binary.Read(c.conn, binary.LittleEndian, &header))
		payload = make([]byte, header&0xffffff)
		_, err := io.ReadFull(c.conn, payload)
		require.NoError(c.t, err)
	}
	return string(payload)
}

// deleteWithAttribute has one attribute, a string named "id" whose value is "7".
const deleteWithAttribute = "\x03\x01\x01\x00\x01\xfe\x00\x02id\x017DELETE FROM locks"

func TestQueryAttributesAreLeftOutOfATrace(t *testing.T) {
	sqltest.OnMySQL(t, func(t *testing.T) {
		tr := oneRow.Trace(t, func(n *sim.Node) {
			c := newAttributeClient(t, n)
			c.send(0, "\x16UPDATE locks SET owner = ?", 2)
			c.send(0, "\x17\x01\x00\x00\x00\x08\x01\x00\x00\x00\x02\x00\x01\xfe\x00\x00\xfe\x00\x02id\x01b\x017", 1)
			c.send(0, deleteWithAttribute, 1)
		})
		messages := sqltest.Messages(t, tr)
		assert.Equal(t, []string{
			"command UPDATE: UPDATE locks SET owner = ? [?1 = 'b']", "  answer: 1 row affected",
			"command DELETE: DELETE FROM locks", "  answer: 1 row affected",
		}, messages[slices.Index(messages, "  answer: prepared")+1:])
	})
}

func TestAQueryWithAttributesCanBeRejected(t *testing.T) {
	sqltest.OnMySQL(t, func(t *testing.T) {
		recipetest.Rejection{Server: mysql.Server(), Mode: schedule.Serialization}.Run(t, func(n *sim.Node) (during, after func()) {
			c := newAttributeClient(t, n)
			during = func() { assert.Contains(t, c.send(0, deleteWithAttribute, 1), "Deadlock found") }
			after = func() { assert.Contains(t, c.send(0, deleteWithAttribute, 1), "doesn't exist") }
			return during, after
		})
	})
}
