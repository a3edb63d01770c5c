from tests.users import verify

__all__ = ["verify"]
