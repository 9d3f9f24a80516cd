SELECT countIf(ts >= {horizon:DateTime('UTC')} AND attrs['redacted'] = ''), countIf(ts < {horizon:DateTime('UTC')})
FROM events WHERE ts < {text_horizon:DateTime('UTC')}
