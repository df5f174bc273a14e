% One step of expected improvement and of knowledge gradient in STK, for stk.go.
% It prints, as raw doubles, each criterion's best time and then its values.
pkg load stk
file = fopen ('input');
sizes = fread (file, 4, 'double');
dim = sizes(1);
x = fread (file, [dim, sizes(2)], 'double')';
y = fread (file, sizes(2), 'double');
candidates = fread (file, [dim, sizes(3)], 'double')';
fclose (file);

% STK's Gaussian kernel is exp(-(r/rho)^2).
model = stk_model (@stk_gausscov_iso, dim);
model.param = [0; -log(sqrt(2) * sizes(4))];

function values = improvement (model, x, y, candidates)
  prediction = stk_predict (model, x, y, candidates);
  values = stk_sampcrit_ei_eval (prediction.mean, sqrt (prediction.var), y);
end

function values = knowledge (model, x, y, candidates)
  values = feval (stk_sampcrit_akg (stk_model_gpposterior (model, x, y)), candidates(1:500, :));
end

criteria = {@improvement, @knowledge};
repeats = [10, 2];
for k = 1:2
  best = inf;
  for r = 1:repeats(k)
    % STK caches distances, which a new step could not reuse.
    stk_gausscov_iso (model.param, x(1, :), x(2, :));
    start = tic;
    values = criteria{k} (model, x, y, candidates);
    best = min (best, toc (start));
  end
  fwrite (stdout, [best; double(values)], 'double');
end
