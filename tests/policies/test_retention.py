from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
import time_machine

from policies.models import Token, User
from policies.retention import days_kept, overdue
from tests.cast import agent, set_policy

TICK = timedelta(microseconds=1)


@pytest.mark.parametrize("microsecond", [0, 500_000])
def test_the_sql_agrees_with_days_kept_to_the_microsecond(cast, microsecond):
    # A token has all that `overdue` needs: a last use, and a way to an organization.
    now, rows = datetime(2027, 3, 28, 12, 0, 0, microsecond, UTC), Token.objects.all()
    agent(cast.writer)
    for above, own in product([None, 1, 40, 365], [1, 28, 365]):
        set_policy(cast.executive, cast.corp, retention_days=above)
        for organization, owner in ((cast.acme, cast.owner), (cast.rival, cast.outsider)):
            set_policy(owner, organization, retention_days=own)
        expected = {cast.acme: min(above or own, own), cast.rival: own, None: 28}
        for (organization, days), ahead in product(expected.items(), [0, 7]):
            assert days_kept(organization) == days
            User.objects.update(billing_entity=organization)
            for offset in (-TICK, timedelta(), TICK):
                rows.update(last_used_at=now - timedelta(days=days - ahead) + offset)
                with time_machine.travel(now, tick=False):
                    found = rows.filter(overdue("user__billing_entity", in_days=ahead)).exists()
                    kept = rows.exclude(overdue("user__billing_entity", in_days=ahead)).exists()
                assert (found, kept) == (offset != TICK, offset == TICK), (days, ahead, offset)
