"""The fixtures give what the other tests rely on."""

import psycopg
import pytest
from botocore.exceptions import ClientError


def test_a_bucket_is_empty_and_refuses_a_second_of_its_name(bucket):
    assert bucket.keys() == []
    bucket.put("a/b", "text")
    assert (bucket.keys(), bucket.get("a/b")) == (["a/b"], b"text")
    with pytest.raises(ClientError, match="BucketAlreadyOwnedByYou"):
        bucket.client.create_bucket(Bucket=bucket.name)


def test_a_database_is_empty_and_wants_its_password(postgres):
    with psycopg.connect(postgres) as connection:
        assert connection.execute("SELECT count(*) FROM pg_stat_user_tables").fetchone() == (0,)
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(postgres, password="wrong")


def test_the_program_records_in_the_tests_own_history(dqview):
    dqview.write("a.csv", "id\n1\n")
    dqview.write("schema.json", {"columns": [{"name": "id", "type": "Int64"}]})
    dqview("validate", "a.csv", "--schema", "schema.json", "--asset", "a", "--partition", "1")
    assert dqview.history.exists()
