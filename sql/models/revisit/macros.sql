-- A digest without its label, case and padding, which crawlers spell as they like. No two algorithms give one value.
create or replace macro bare_digest(digest) as nullif(lower(trim(split_part(digest, ':', -1), '= ')), '');

create or replace macro base32_digits() as 'abcdefghijklmnopqrstuvwxyz234567';

create or replace macro base32_bits(digest) as array_to_string(
    list_transform(string_split(digest, ''), lambda digit: lpad(bin(instr(base32_digits(), digit) - 1), 5, '0')), ''
);

create or replace macro bits_in_base32(bits) as array_to_string(
    list_transform(regexp_extract_all(bits || '0000', '.{5}'), lambda five: base32_digits()[('0b' || five)::int + 1]),
    ''
);

-- A bare digest in base32 if it is in hex, and in hex if it is in base32.
create or replace macro in_other_base(digest) as case
    when regexp_full_match(digest, '([0-9a-f]{2})+')
        then bits_in_base32(unhex(digest)::bit::varchar)
    when regexp_full_match(digest, '[a-z2-7]{2,}')
        then lower(hex(unbin(left(base32_bits(digest), length(digest) * 5 // 8 * 8))))
end;
