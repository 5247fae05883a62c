% Checks row_sums against the closed form.
n = [0, 1, 2, 127, 128, 129, 1000, 20000];
assert(isequal(row_sums(n), n .* (n + 1) .* (2 * n + 1) / 6));
fprintf('all %d sums are right\n', numel(n));
