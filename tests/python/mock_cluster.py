"""librdkafka's mock cluster, which comes with confluent-kafka and listens on loopback."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_int16, c_size_t, c_void_p
from pathlib import Path

import confluent_kafka
import kafka

FETCH, LIST_OFFSETS, METADATA, API_VERSIONS = 1, 2, 3, 18
NOT_LEADER, OUT_OF_RANGE, NOT_AUTHORIZED, HANG_UP = 6, 1, 29, -195

_PACKAGES = Path(confluent_kafka.__file__).parent.parent
_LIBRARY = ctypes.CDLL(str(next(_PACKAGES.glob("confluent_kafka*/**/librdkafka*"))))


def _call(name, *arguments, gives=c_int):
    function = getattr(_LIBRARY, f"rd_kafka_{name}")
    function.restype = gives
    result = function(*arguments)
    return c_void_p(result) if gives is c_void_p else result


class MockCluster:
    def __init__(self, brokers=3):
        settings, error = _call("conf_new", gives=c_void_p), ctypes.create_string_buffer(200)
        _call("conf_set", settings, b"log_level", b"0", error, c_size_t(200))
        self._client = _call("new", 0, settings, error, c_size_t(200), gives=c_void_p)
        self._own = _call("mock_cluster_new", self._client, brokers, gives=c_void_p)
        self.hosts = _call("mock_cluster_bootstraps", self._own, gives=c_char_p).decode()

    def close(self):
        _call("mock_cluster_destroy", self._own)
        _call("destroy", self._client)

    def url(self, path=""):
        return f"kafka://{self.hosts}/{path}"

    def create(self, topic, partitions):
        assert _call("mock_topic_create", self._own, topic.encode(), partitions, 3) == 0

    def produce(self, topic, records, **settings):
        """Each record is the keywords of `produce`."""
        producer = confluent_kafka.Producer({"bootstrap.servers": self.hosts, **settings})
        for record in records:
            producer.produce(topic, **record)
        assert producer.flush(30) == 0

    def kafka_python_producer(self, **settings):
        # It cannot read the mock's answer to its newest ApiVersions.
        own = {"api_version": (2, 3), "enable_idempotence": False, **settings}
        return kafka.KafkaProducer(bootstrap_servers=self.hosts.split(","), **own)

    def consume(self, topic, partition, count):
        consumer = confluent_kafka.Consumer({"bootstrap.servers": self.hosts, "group.id": "g"})
        consumer.assign([confluent_kafka.TopicPartition(topic, partition, 0)])
        messages = consumer.consume(count, 30)
        consumer.close()
        return messages

    def move_leader(self, topic, partition, broker):
        assert _call("mock_partition_set_leader", self._own, topic.encode(), partition, broker) == 0

    def fail_next(self, api, *errors):
        codes = (c_int * len(errors))(*errors)
        _call(
            "mock_push_request_errors_array", self._own, c_int16(api), c_size_t(len(errors)), codes
        )

    def watch(self):
        _call("mock_start_request_tracking", self._own)
        _call("mock_clear_requests", self._own)

    def apis_seen(self):
        count = c_size_t()
        seen = _call("mock_get_requests", self._own, byref(count), gives=POINTER(c_void_p))
        return [
            _call("mock_request_api_key", c_void_p(it), gives=c_int16) for it in seen[: count.value]
        ]
