"""Copies a Parquet file to where it is to be read: publish.py SOURCE TARGET.

The target is s3://BUCKET/KEY, in a new bucket of the server in the AWS_* variables, or else a
folder for a Delta table, which deltalake writes with its defaults.
"""

import sys

import boto3
import polars as pl

source, target = sys.argv[1:]
if target.startswith("s3://"):
    bucket, key = target.removeprefix("s3://").split("/", 1)
    client = boto3.client("s3")
    client.create_bucket(Bucket=bucket)
    client.upload_file(source, bucket, key)
else:
    pl.read_parquet(source).write_delta(target)
