package sqlserver

// A sessionID is a session's id, once the server has told it to the client.
type sessionID struct {
	id        int64
	known     bool
	handshake []byte
}

// maxHandshake bounds the search for an id that never comes.
const maxHandshake = 16 << 10

// scan looks for the id in the server's output, of which b is the next part.
func (i *sessionID) scan(p *Product, b []byte) {
	if !i.known && len(i.handshake) < maxHandshake {
		i.handshake = append(i.handshake, b...)
		i.id, i.known = p.SessionID(i.handshake)
	}
}
