from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator


def test_the_whole_openapi_document_is_made_without_a_warning():
    GENERATOR_STATS.reset()
    document = SchemaGenerator().get_schema(request=None, public=True)
    assert "/api/v1/repos/{org}/{repo}/facts/{id}/settle" in document["paths"]
    assert not GENERATOR_STATS
