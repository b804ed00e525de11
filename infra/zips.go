package infra

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
)

// Zips has the functions' packages written to a folder, for a deployment without the CDK's bootstrap stack.
type Zips struct {
	Dir string
	// From is where you will have uploaded them, in the stack's region.
	From Location
}

// code takes a function's package from a folder, as a CDK asset unless there are Zips.
func (z *Zips) code(function, dir string) (awslambda.Code, error) {
	if z == nil {
		return awslambda.Code_FromAsset(&dir, nil), nil
	}
	packed, err := zipFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("package the %s function: %w", function, err)
	}
	// CloudFormation updates a function only if its key changes.
	name := fmt.Sprintf("%s-%.8x.zip", function, sha256.Sum256(packed))
	if err := writeForAll(filepath.Join(z.Dir, name), packed); err != nil {
		return nil, err
	}
	return awslambda.Code_FromBucketV2(z.From.Bucket, new(z.From.Prefix+name), nil), nil
}

// zipFolder keeps the files' permissions but not their times, so that the same files give the same bytes.
func zipFolder(dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, entry := range entries {
		info, infoErr := entry.Info()
		content, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err := errors.Join(infoErr, readErr); err != nil {
			return nil, err
		}
		header := &zip.FileHeader{Name: entry.Name(), Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(info.Mode())
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}
