function status = cuweld_mex(varargin)
%CUWELD_MEX Build a mex file from C, C++ and CUDA sources, in MATLAB or Octave.
%   CUWELD_MEX takes the arguments of MEX, and .cu files among them:
%
%     cuweld_mex gateway.cpp kernels.cu -output solve
%
%   It also takes cuweld's --arch, --cuda-home, --guard-fpe, --strategy,
%   --no-cache, --relink, --verbose, -Xnvcc and -Xnvlink, anywhere on the line.
%   -O is MEX's own, so cuweld's is written --optimize.
%
%   A failed build is an error, unless the exit status is asked for:
%   STATUS = CUWELD_MEX(...).

  [own, rest] = split_options(flatten(varargin));
  if exist('OCTAVE_VERSION', 'builtin')
    tool = {fullfile(feval('__octave_config_info__', 'bindir'), 'mkoctfile'), '--mex'};
  else
    tool = {fullfile(matlabroot, 'bin', 'mex')};
  end
  words = cellfun(@quote, [{find_cuweld()}, own, tool, rest], 'UniformOutput', false);
  [code, output] = system([strjoin(words, ' '), ' 2>&1']);
  fprintf('%s', output);
  if nargout > 0
    status = code;
  elseif code ~= 0
    error('cuweld:mex', 'cuweld_mex: the build failed with status %d', code);
  end
  rehash();
end

function words = flatten(values)
  words = {};
  for i = 1:numel(values)
    more = cellstr(values{i});
    words = [words, reshape(more, 1, [])]; %#ok<AGROW>
  end
  words = words(~cellfun('isempty', words));
end

% Divides the words into cuweld's own options, with their values, and the rest.
function [own, rest] = split_options(words)
  with_value = {'--arch', '--cuda-home', '--strategy', '-Xnvcc', '-Xnvlink'};
  flags = {'--guard-fpe', '--optimize', '--no-cache', '--relink', '--verbose'};
  is_own = ismember(strtok(words, '='), [with_value, flags]);
  is_own(2:end) = is_own(2:end) | ismember(words(1:end - 1), with_value);
  own = regexprep(words(is_own), '^--optimize$', '-O');
  rest = words(~is_own);
end

% Prefers the cuweld that was installed with this file, which lies in share/cuweld, to one on PATH.
function command = find_cuweld()
  prefix = fileparts(fileparts(fileparts(mfilename('fullpath'))));
  command = fullfile(prefix, 'bin', 'cuweld');
  if ~exist(command, 'file')
    command = 'cuweld';
  end
end

% Quotes a word for the shell, since SYSTEM cannot run a program without one.
function word = quote(word)
  word = ['''', strrep(word, '''', '''\'''''), ''''];
end
