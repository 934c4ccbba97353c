package codec

import (
	"context"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// MaxDepth limits nesting. The deepest request of a real client reaches about a quarter of it.
const MaxDepth = 64

// Buffer is the binary protocol over a byte slice: writes append to it, and reads advance through it.
// It is faster than the library's, sorts maps, and bounds what a decoder can be made to allocate.
type Buffer struct {
	byteMethods

	// More, if set, is called when a read runs past the end. It returns the same data, extended to at least size bytes.
	More func(size int) ([]byte, error)
	// ShareRepeats lets equal values that follow each other share memory, until the next Reset: see ReadRepeated.
	ShareRepeats bool
	// Trusted lifts the limit on the memory of what is decoded, until the next Reset. It is for replies, which may be sparse.
	Trusted bool

	last    []repeated
	skipped skipped
	data    []byte
	offset  int
	depth   int
	spent   int // see reserve

	window      string // a copy of the data from windowStart, which decoded strings share
	windowStart int

	openMaps []int // where the header of each unfinished map starts
	entries  []mapEntry
}

var _ thrift.TProtocol = (*Buffer)(nil)

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer {
	b := &Buffer{}
	b.byteMethods = thrift.NewTBinaryProtocolConf(byteTransport{buffer: b}, nil)
	return b
}

// Reset makes data the content, and starts reading at its first byte.
func (b *Buffer) Reset(data []byte) {
	*b = Buffer{byteMethods: b.byteMethods, More: b.More, data: data, openMaps: b.openMaps[:0], entries: b.entries}
}

// Bytes returns the content, whether read or not.
func (b *Buffer) Bytes() []byte { return b.data }

// Offset returns how many bytes have been read.
func (b *Buffer) Offset() int { return b.offset }

// Flush does nothing.
func (b *Buffer) Flush(context.Context) error { return nil }

// Transport returns nil: there is none.
func (b *Buffer) Transport() thrift.TTransport { return nil }

// byteMethods supplies ReadByte and WriteByte, which go vet lets no one declare with Thrift's signatures.
type byteMethods = thrift.TProtocol

type byteTransport struct {
	thrift.TTransport
	io.StringWriter
	buffer *Buffer
}

func (t byteTransport) ReadByte() (byte, error) {
	p, err := t.buffer.take(1)
	if err != nil {
		return 0, err
	}
	return p[0], nil
}

func (t byteTransport) WriteByte(value byte) error {
	t.buffer.data = append(t.buffer.data, value)
	return nil
}
