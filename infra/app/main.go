// Command app is the CDK app that cdk.json runs: one stack for one penstock.yaml.
//
//	cdk deploy [-c config=other.yaml] [-c endpoints=false]
//
// With -plain it needs no cdk command, and writes a template and zips that need no bootstrap stack.
//
//	go run ./infra/app -plain DIR [-config other.yaml] [-endpoints false]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/penstock/penstock/infra"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline/deployed"
)

type options struct{ plain, config, endpoints string }

func main() {
	var o options
	flag.StringVar(&o.plain, "plain", "", "write a plain template and the functions' zips to this `folder`")
	flag.StringVar(&o.config, "config", "", "the config `file` (default "+config.FileName+")")
	flag.StringVar(&o.endpoints, "endpoints", "", "`false` for a VPC that reaches AWS already")
	flag.Parse()
	if err := synth(o); err != nil {
		fmt.Fprintln(os.Stderr, "penstock:", err)
		os.Exit(1)
	}
}

func synth(o options) error {
	defer jsii.Close()
	app := awscdk.NewApp(&awscdk.AppProps{Context: &map[string]any{"@aws-cdk/core:validateAgainstDefaultRules": true}})
	cfg, err := config.Load(cmp.Or(o.config, setting(app, "config"), config.FileName))
	if err != nil {
		return err
	}
	endpoints := cmp.Or(o.endpoints, setting(app, "endpoints"))
	if endpoints != "" && endpoints != "true" && endpoints != "false" {
		return fmt.Errorf("the value of endpoints is %q: write true or false", endpoints)
	}
	stackProps := &awscdk.StackProps{Description: new("Penstock pipeline " + cfg.Name + ": loads the files that land in S3 into a warehouse")}
	if o.plain != "" { // it refuses any asset, so nothing can be left that only the CDK would upload
		stackProps.Synthesizer = awscdk.NewBootstraplessSynthesizer(nil)
	}
	stack := awscdk.NewStack(app, new(deployed.StackName(cfg.Name)), stackProps)
	props := infra.Props{Config: cfg, NoEndpoints: endpoints == "false"}
	if o.plain != "" {
		if props.Zips, err = plainZips(stack, o.plain); err != nil {
			return err
		}
	}
	pipeline, err := infra.New(stack, "Pipeline", props)
	if err != nil {
		return err
	}
	pipeline.AddOutputs()
	awscdk.Validations_Of(stack).Acknowledge(&awscdk.Acknowledgment{
		Id:     new("CloudFormation-Validate::W7001"),
		Reason: new("The CDK's delivery stream adds a mapping of Firehose's addresses, whether or not anything uses it."),
	})
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	assembly := app.Synth(nil)
	if o.plain == "" {
		return nil
	}
	return writeTemplate(assembly.GetStackArtifact(stack.ArtifactId()), o.plain)
}

// setting is a context value from -c or cdk.json, as text.
func setting(app awscdk.App, key string) string {
	value := app.Node().TryGetContext(&key)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
