package codec

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/thrift/lib/go/thrift"
)

// The exported methods in this file are the reading half of [thrift.TProtocol].

// MaxMethodName limits the length of the name in a message's header.
const MaxMethodName = 255

const (
	// Decoded strings share copies of this many input bytes: few allocations, yet a kept string pins little.
	windowSize = 512
)

var (
	errTruncated = errors.New("the data ends inside a value")
	errTooDeep   = fmt.Errorf("values are nested more than %d deep", MaxDepth)
)

func (b *Buffer) take(n int) ([]byte, error) {
	if n > len(b.data)-b.offset {
		if b.More == nil {
			return nil, errTruncated
		}
		data, err := b.More(b.offset + n)
		if err != nil {
			return nil, err
		}
		b.data = data
	}
	b.offset += n
	return b.data[b.offset-n : b.offset], nil
}

func (b *Buffer) size() (int, error) {
	p, err := b.take(4)
	if err != nil {
		return 0, err
	}
	size := int(int32(binary.BigEndian.Uint32(p)))
	if size < 0 {
		return 0, fmt.Errorf("negative size %d", size)
	}
	return size, nil
}

func (b *Buffer) listHeader() (element thrift.TType, size int, err error) {
	p, err := b.take(1)
	if err != nil {
		return 0, 0, err
	}
	size, err = b.size()
	return thrift.TType(p[0]), size, err
}

func (b *Buffer) mapHeader() (key, value thrift.TType, size int, err error) {
	p, err := b.take(2)
	if err != nil {
		return 0, 0, 0, err
	}
	size, err = b.size()
	return thrift.TType(p[0]), thrift.TType(p[1]), size, err
}

// ReadMessageBegin reads a header in either form: the strict one, or the old one that has no version.
func (b *Buffer) ReadMessageBegin(ctx context.Context) (name string, kind thrift.TMessageType, sequence int32, err error) {
	first, err := b.ReadI32(ctx)
	if err != nil {
		return "", 0, 0, err
	}
	size, strict := int(first), first < 0
	if strict {
		if version := uint32(first) & thrift.VERSION_MASK; version != thrift.VERSION_1 {
			return "", 0, 0, fmt.Errorf("unknown protocol version %#x", version)
		}
		if size, err = b.size(); err != nil {
			return "", 0, 0, err
		}
	}
	if size > MaxMethodName {
		return "", 0, 0, fmt.Errorf("a method name of %d bytes is over the limit of %d", size, MaxMethodName)
	}
	p, err := b.take(size)
	if err != nil {
		return "", 0, 0, err
	}
	name, kind = string(p), thrift.TMessageType(first&0xff)
	if !strict {
		if p, err = b.take(1); err != nil {
			return "", 0, 0, err
		}
		kind = thrift.TMessageType(p[0])
	}
	sequence, err = b.ReadI32(ctx)
	return name, kind, sequence, err
}

func (b *Buffer) ReadStructBegin(context.Context) (string, error) {
	if b.depth++; b.depth > MaxDepth {
		return "", errTooDeep
	}
	return "", nil
}

func (b *Buffer) ReadStructEnd(context.Context) error {
	b.depth--
	return nil
}

func (b *Buffer) ReadFieldBegin(context.Context) (name string, kind thrift.TType, id int16, err error) {
	p, err := b.take(1)
	if err != nil || p[0] == thrift.STOP {
		return "", thrift.STOP, 0, err
	}
	kind = thrift.TType(p[0])
	if p, err = b.take(2); err != nil {
		return "", thrift.STOP, 0, err
	}
	return "", kind, int16(binary.BigEndian.Uint16(p)), nil
}

func (b *Buffer) ReadListBegin(context.Context) (element thrift.TType, size int, err error) {
	if element, size, err = b.listHeader(); err != nil {
		return 0, 0, err
	}
	return element, size, b.reserve(size * elementMemory)
}

func (b *Buffer) ReadSetBegin(ctx context.Context) (element thrift.TType, size int, err error) {
	return b.ReadListBegin(ctx)
}

func (b *Buffer) ReadMapBegin(context.Context) (key, value thrift.TType, size int, err error) {
	if key, value, size, err = b.mapHeader(); err != nil {
		return 0, 0, 0, err
	}
	return key, value, size, b.reserve(mapMemory(size))
}

func (b *Buffer) ReadBool(context.Context) (bool, error) {
	p, err := b.take(1)
	return err == nil && p[0] == 1, err
}

func (b *Buffer) ReadI16(context.Context) (int16, error) {
	p, err := b.take(2)
	if err != nil {
		return 0, err
	}
	return int16(binary.BigEndian.Uint16(p)), nil
}

func (b *Buffer) ReadI32(context.Context) (int32, error) {
	p, err := b.take(4)
	if err != nil {
		return 0, err
	}
	return int32(binary.BigEndian.Uint32(p)), nil
}

func (b *Buffer) ReadI64(context.Context) (int64, error) {
	p, err := b.take(8)
	if err != nil {
		return 0, err
	}
	return int64(binary.BigEndian.Uint64(p)), nil
}

func (b *Buffer) ReadDouble(ctx context.Context) (float64, error) {
	bits, err := b.ReadI64(ctx)
	return math.Float64frombits(uint64(bits)), err
}

func (b *Buffer) sizedBytes() ([]byte, error) {
	size, err := b.size()
	if err != nil {
		return nil, err
	}
	return b.take(size)
}

func (b *Buffer) ReadString(context.Context) (string, error) {
	p, err := b.sizedBytes()
	if len(p) == 0 {
		return "", err
	}
	start := b.offset - len(p)
	if b.offset > b.windowStart+len(b.window) {
		end := max(b.offset, min(start+windowSize, len(b.data)))
		b.window, b.windowStart = string(b.data[start:end]), start
	}
	return b.window[start-b.windowStart : b.offset-b.windowStart], nil
}

func (b *Buffer) ReadBinary(context.Context) ([]byte, error) {
	p, err := b.sizedBytes()
	return bytes.Clone(p), err
}

func (b *Buffer) ReadUUID(context.Context) (value thrift.Tuuid, err error) {
	p, err := b.take(len(value))
	copy(value[:], p)
	return value, err
}

func (b *Buffer) ReadMessageEnd(context.Context) error { return nil }
func (b *Buffer) ReadFieldEnd(context.Context) error   { return nil }
func (b *Buffer) ReadListEnd(context.Context) error    { return nil }
func (b *Buffer) ReadSetEnd(context.Context) error     { return nil }
func (b *Buffer) ReadMapEnd(context.Context) error     { return nil }

// Read implements io.Reader over the unread content, for decoding it in another protocol.
func (b *Buffer) Read(p []byte) (int, error) {
	taken, err := b.take(min(len(p), max(1, len(b.data)-b.offset)))
	return copy(p, taken), err
}
