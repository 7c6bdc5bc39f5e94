package etcd

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	frameHeaderSize = 9
	// These bounds are far above what gRPC sends.
	maxFrameSize  = 1 << 20
	maxHeaderSize = 64 << 10
	// headerTableSize is HTTP/2's at the start of a connection.
	headerTableSize = 4096
)

// A frameReader reads one direction of an HTTP/2 connection, however it is split.
type frameReader struct {
	preface string // what is still to come of the client's
	buffer  []byte // from the start of the first frame that is not complete
	lost    bool   // it has met bytes that are not HTTP/2, and there is no finding its place again

	source  bytes.Reader // one whole frame at a time
	framer  *http2.Framer
	hpack   *hpack.Decoder
	headers headers // of the latest block
}

// headers has the fields that the decoder uses.
type headers struct{ path, status, message string }

func newFrameReader(preface string) *frameReader {
	r := &frameReader{preface: preface}
	r.framer = http2.NewFramer(io.Discard, &r.source)
	r.hpack = hpack.NewDecoder(headerTableSize, r.noteHeader)
	r.hpack.SetMaxStringLength(maxHeaderSize)
	r.hpack.SetAllowedMaxDynamicTableSize(maxHeaderSize)
	return r
}

func (r *frameReader) noteHeader(field hpack.HeaderField) {
	switch field.Name {
	case ":path":
		r.headers.path = field.Value
	case "grpc-status":
		r.headers.status = field.Value
	case "grpc-message":
		r.headers.message = field.Value
	}
}

// A headerBlock stands for a HEADERS frame and its continuations.
type headerBlock struct {
	http2.Frame
	headers
}

// feed calls handle for each frame that a packet completes, which must not keep
// the frame. It returns the bytes that it could not read.
func (r *frameReader) feed(packet []byte, handle func(http2.Frame)) (garbled []byte) {
	shared := min(len(r.preface), len(packet))
	r.lost = r.lost || !strings.HasPrefix(r.preface, string(packet[:shared]))
	if r.lost {
		return packet
	}
	r.preface, r.buffer = r.preface[shared:], append(r.buffer, packet[shared:]...)
	for len(r.buffer) >= frameHeaderSize {
		size, err := r.next(handle)
		if err != nil {
			garbled, r.buffer, r.lost = r.buffer, nil, true
			return garbled
		}
		if size == 0 {
			break
		}
		r.buffer = r.buffer[size:]
	}
	return nil
}

// next reads the first frame in the buffer and returns its size, or zero if it is not all there.
func (r *frameReader) next(handle func(http2.Frame)) (size int, err error) {
	r.source.Reset(r.buffer)
	header, err := http2.ReadFrameHeader(&r.source)
	if err != nil || header.Length > maxFrameSize || header.Type > http2.FrameContinuation {
		return 0, errors.New("not a frame of gRPC's")
	}
	size = frameHeaderSize + int(header.Length)
	if len(r.buffer) < size {
		return 0, nil
	}
	r.source.Reset(r.buffer[:size])
	frame, err := r.framer.ReadFrame()
	if err != nil {
		return 0, err
	}
	part, isHeaders := frame.(interface {
		HeaderBlockFragment() []byte
		HeadersEnded() bool
	})
	if !isHeaders {
		handle(frame)
		return size, nil
	}
	if _, err := r.hpack.Write(part.HeaderBlockFragment()); err != nil || !part.HeadersEnded() {
		return size, err
	}
	handle(headerBlock{frame, r.headers})
	r.headers = headers{}
	return size, r.hpack.Close()
}

// IsChatter implements driver.ChatterReader. Only a DATA frame can carry a keep-alive, and gRPC pings by itself to size its windows.
func (embedded) IsChatter(request []byte) bool {
	for len(request) >= frameHeaderSize {
		header, _ := http2.ReadFrameHeader(bytes.NewReader(request)) // it has enough bytes
		if header.Type == http2.FrameData {
			return false
		}
		request = request[min(frameHeaderSize+int(header.Length), len(request)):]
	}
	return true
}
