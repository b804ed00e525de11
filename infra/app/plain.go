package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/cxapi"

	"github.com/penstock/penstock/infra"
)

const (
	templateFile = "template.json"
	// maxTemplateBytes is CloudFormation's limit for a template in S3.
	maxTemplateBytes = 1_000_000
)

// plainZips gives the stack the parameters that say where its functions' zips are.
func plainZips(stack awscdk.Stack, dir string) (*infra.Zips, error) {
	bucket := awscdk.NewCfnParameter(stack, new("CodeBucket"), &awscdk.CfnParameterProps{
		Description:    new("The bucket that holds the functions' zips, in the stack's region"),
		AllowedPattern: new(`[a-z0-9][a-z0-9.-]+[a-z0-9]`), ConstraintDescription: new("must be a bucket's name, without s3://"),
	})
	prefix := awscdk.NewCfnParameter(stack, new("CodePrefix"), &awscdk.CfnParameterProps{
		Description: new("Their folder in it, such as penstock/"), Default: "",
		AllowedPattern: new(`([^/].*/)?`), ConstraintDescription: new("must be empty, or end with a slash and not begin with one"),
	})
	awscdk.Annotations_Of(stack).AcknowledgeWarning(new("@aws-cdk/aws-lambda:codeFromBucketObjectVersionNotSpecified"), new("A zip's name holds its digest."))
	from := infra.Location{Bucket: awss3.Bucket_FromBucketName(stack, new("Code"), bucket.ValueAsString()), Prefix: *prefix.ValueAsString()}
	return &infra.Zips{Dir: dir, From: from}, os.MkdirAll(dir, 0o750)
}

// writeTemplate does what is otherwise left to the cdk command: it shows the warnings, and fails on an error.
//
//nolint:staticcheck // the messages' type has moved to another package, but this is still the one that Go is given
func writeTemplate(stack cxapi.CloudFormationStackArtifact, dir string) error {
	var problems []error
	for _, message := range *stack.Messages() {
		switch message.Level {
		case cxapi.SynthesisMessageLevel_ERROR:
			problems = append(problems, fmt.Errorf("%s: %v", *message.Id, message.Entry.Data))
		case cxapi.SynthesisMessageLevel_WARNING:
			fmt.Fprintln(os.Stderr, "warning:", message.Entry.Data)
		}
	}
	template, err := json.MarshalIndent(stack.Template(), "", " ")
	if len(template) > maxTemplateBytes {
		problems = append(problems, errors.New("the template is larger than CloudFormation allows: split the tables between configs with different `name`s"))
	}
	if err := errors.Join(append(problems, err)...); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, templateFile), append(template, '\n'), 0o600)
}
