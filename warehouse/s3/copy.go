package s3

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/metastored/metastored/warehouse"
)

const (
	// S3 would copy 5 GB in one request, but goes on with it for minutes after its sender has died. That copy would appear after
	// recovery had looked for it. Parts appear only when they are told to.
	copyPartSize = 32 << 20
	copiesAtOnce = 4
	// landingTime is how long a copy that got no answer is given to appear, before the caller goes to remove it.
	landingTime = 3 * time.Second
)

func (b bucket) Copy(ctx context.Context, from warehouse.Object, to string, stamp uint64) error {
	err := b.copy(ctx, from, to, stamp)
	if errors.Is(err, errUnanswered) {
		select {
		case <-ctx.Done():
		case <-time.After(landingTime):
		}
	}
	return err
}

// copy passes on what S3 would otherwise drop or reset: the metadata, the headers, the tags, the storage class and the key of the
// encryption.
func (b bucket) copy(ctx context.Context, from warehouse.Object, to string, stamp uint64) error {
	o, was, err := b.head(ctx, from.Key)
	if err != nil {
		return err
	} else if o.ETag != from.ETag {
		return errChanged
	}
	metadata := map[string]string{}
	maps.Copy(metadata, was.Metadata)
	metadata[metaID], metadata[metaStamp] = strconv.FormatUint(o.ID, 16), strconv.FormatUint(stamp, 16)
	source := new(httpbinding.EscapePath(*b.name+"/"+o.Key, false))
	if o.Size <= copyPartSize {
		_, err := call(ctx, b, (*s3.Client).CopyObject, &s3.CopyObjectInput{
			Bucket: b.name, Key: &to, CopySource: source, CopySourceIfMatch: quoted(o.ETag), MetadataDirective: types.MetadataDirectiveReplace,
			Metadata: metadata, ContentType: was.ContentType, ContentEncoding: was.ContentEncoding, StorageClass: was.StorageClass,
			ContentDisposition: was.ContentDisposition, ContentLanguage: was.ContentLanguage, CacheControl: was.CacheControl,
			ServerSideEncryption: was.ServerSideEncryption, SSEKMSKeyId: was.SSEKMSKeyId, BucketKeyEnabled: was.BucketKeyEnabled,
		})
		return err
	}
	var tags *string
	if aws.ToInt32(was.TagCount) > 0 {
		if tags, err = b.tagsOf(ctx, o.Key); err != nil {
			return err
		}
	}
	m, err := b.beginMultipart(ctx, &s3.CreateMultipartUploadInput{
		Bucket: b.name, Key: &to, Tagging: tags,
		Metadata: metadata, ContentType: was.ContentType, ContentEncoding: was.ContentEncoding, StorageClass: was.StorageClass,
		ContentDisposition: was.ContentDisposition, ContentLanguage: was.ContentLanguage, CacheControl: was.CacheControl,
		ServerSideEncryption: was.ServerSideEncryption, SSEKMSKeyId: was.SSEKMSKeyId, BucketKeyEnabled: was.BucketKeyEnabled,
	}, copiesAtOnce)
	if err != nil {
		return err
	}
	size := max(copyPartSize, o.Size/maxParts+1)
	for offset := int64(0); offset < o.Size; offset += size {
		if m.add(func(ctx context.Context, number *int32) (*string, error) {
			out, err := call(ctx, b, (*s3.Client).UploadPartCopy, &s3.UploadPartCopyInput{
				Bucket: b.name, Key: &to, UploadId: m.id, PartNumber: number,
				CopySource: source, CopySourceIfMatch: quoted(o.ETag), CopySourceRange: byteRange(offset, min(size, o.Size-offset)),
			})
			if err != nil {
				return nil, err
			} else if out.CopyPartResult == nil {
				return nil, errors.New("S3 did not say that it had copied a part")
			}
			return out.CopyPartResult.ETag, nil
		}) != nil {
			break // finish reports it
		}
	}
	return b.unlessWritten(ctx, to, m.finish(ctx, nil), func(copied warehouse.Object) bool { return copied.ID == o.ID && copied.Stamp == stamp })
}

// tagsOf returns an object's tags as a request's header spells them.
func (b bucket) tagsOf(ctx context.Context, key string) (*string, error) {
	out, err := call(ctx, b, (*s3.Client).GetObjectTagging, &s3.GetObjectTaggingInput{Bucket: b.name, Key: &key})
	if err != nil {
		return nil, err
	}
	pairs := make([]string, len(out.TagSet))
	for i, tag := range out.TagSet {
		pairs[i] = httpbinding.EscapePath(aws.ToString(tag.Key), true) + "=" + httpbinding.EscapePath(aws.ToString(tag.Value), true)
	}
	return new(strings.Join(pairs, "&")), nil
}
