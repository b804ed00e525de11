# yaml-language-server: $schema=penstock.schema.json
#
# The one file that the CLI, the functions and `cdk deploy` all read. It works as it is: with no
# warehouse named, the CLI uses an embedded PostgreSQL. docs/reference/configuration.md lists every key.
name: shop

# An s3:// prefix or a folder. Left empty, the stack makes a bucket.
source: ${PENSTOCK_SOURCE:-}

warehouse:
  # Such as redshift://loader@shop.123456789012.eu-west-1.redshift-serverless.amazonaws.com/dev
  url: ${PENSTOCK_WAREHOUSE_URL:-}
  secret: ${PENSTOCK_WAREHOUSE_SECRET:-}

aws:
  alerts: ${SNS_TOPIC_ARN:-}

tables:
  sales.orders:
    files: orders/**
    firehose: true # the stack makes a delivery stream for it
    key: id
    version: updated_at
    delete_when: {op: D}
