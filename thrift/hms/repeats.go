package hms

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/metastored/metastored/thrift/codec"
)

// Every partition of a batch repeats these fields, which are most of its bytes.

// ReadField1 reads the columns.
func (p *StorageDescriptor) ReadField1(ctx context.Context, in thrift.TProtocol) error {
	return codec.ReadRepeated(in, &p.Cols, func() error { return p.readColumns(ctx, in) })
}

// ReadField7 reads the serde.
func (p *StorageDescriptor) ReadField7(ctx context.Context, in thrift.TProtocol) error {
	return codec.ReadRepeated(in, &p.SerdeInfo, func() error { return p.readSerde(ctx, in) })
}

// ReadField11 reads the skewed values.
func (p *StorageDescriptor) ReadField11(ctx context.Context, in thrift.TProtocol) error {
	return codec.ReadRepeated(in, &p.SkewedInfo, func() error { return p.readSkew(ctx, in) })
}
