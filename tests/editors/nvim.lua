-- Uses the plugin as a person would, with the default keys. `tests/editors/run nvim` starts this.

vim.opt.runtimepath:append(arg[1])
vim.cmd('filetype plugin on')
vim.lsp.enable('bash2com')

local function same(actual, expected)
  local message = ('expected %s\ngot %s'):format(vim.inspect(expected), vim.inspect(actual))
  assert(vim.deep_equal(actual, expected), message)
end

local function await(what, probe)
  local value
  local arrived = vim.wait(60000, function()
    value = probe()
    return value
  end, 20)
  assert(arrived, 'timed out waiting for ' .. what)
  return value
end

local function lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mx', false)
end

local opened = 0
local function open(script, flags, name)
  opened = opened + 1
  name = name or opened .. '.sh'
  vim.fn.mkdir(vim.fs.dirname(name), 'p')
  vim.fn.writefile(script, name, flags or '')
  vim.cmd('silent edit! ' .. name)
  return await('the server', function()
    return vim.lsp.get_clients({ name = 'bash2com', bufnr = 0 })[1]
  end)
end

local function summary(code)
  local result = vim.system({ 'bash2com', 'explain', '--json', '--', code }):wait()
  return vim.json.decode(result.stdout).summary
end

local function hover(line, column)
  vim.api.nvim_win_set_cursor(0, { line, column })
  press('K')
  local window = await('a hover', function()
    local float = vim.b.lsp_floating_preview
    return float and vim.api.nvim_win_is_valid(float) and float
  end)
  local shown = lines(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return shown
end

local function choose(keys, title)
  vim.ui.select = function(items, _, pick)
    pick(vim.iter(items):find(function(item)
      return vim.startswith(item.action.title, title)
    end))
  end
  press(keys)
end

local function act(keys, title)
  local before = vim.b.changedtick
  choose(keys, title)
  await(title, function()
    return vim.b.changedtick > before
  end)
end

local function test(name, body)
  body()
  io.stdout:write('ok: ', name, '\n')
end

local TAR, COPY = 'tar -xzf site.tgz', 'cp -r src backup'
local SCRIPT = { '#!/bin/bash', TAR, 'if ready; then', '  ' .. COPY, 'fi' }
local tar, copy = summary(TAR), summary(COPY)
require('bash2com').configure({ commentWidth = 200 })

test('a hover has the summary and marks the part under the cursor', function()
  open(SCRIPT)
  local shown = hover(2, 6)
  same(shown[1], tar)
  local marked = vim.tbl_filter(function(line)
    return vim.endswith(line, '◀')
  end, shown)
  same(#marked, 1)
  assert(vim.startswith(marked[1], '- **`-z`'), marked[1])
end)

test('positions hold after edits, wide characters and a lone carriage return', function()
  open({ "echo 'a\rb'", 'echo é😀; ' })
  press('GA' .. COPY .. '<Esc>')
  same(hover(2, #'echo é😀; c')[1], copy)
end)

test('Generate comment keeps the indentation', function()
  open(SCRIPT)
  act('4Gwgra', 'Generate comment')
  same(lines(), { '#!/bin/bash', TAR, 'if ready; then', '  # ' .. copy, '  ' .. COPY, 'fi' })
end)

test('Generate comment works on a selection in a CRLF file', function()
  open({ TAR .. '\r', COPY .. '\r', TAR .. '\r' })
  act('ggVjgra', 'Generate comment')
  same(lines(), { '# ' .. tar, TAR, '# ' .. copy, COPY, TAR })
  same(vim.bo.fileformat, 'dos')
end)

test('Comment this file is one undo step', function()
  local script = { 'umask 077', TAR, COPY, 'name=${path##*/}' }
  open(script)
  act('gra', 'Comment this file')
  same(#lines(), #script + 2)
  vim.cmd('silent undo')
  same(lines(), script)
end)

test('the shebang has the overview, and Explain this script opens it', function()
  open(SCRIPT)
  local page = vim.system({ 'bash2com', 'overview', vim.fn.expand('%') }):wait().stdout
  assert(vim.startswith(hover(1, 3)[1], 'A script of 5 lines. It can write to '))
  choose('gggra', 'Explain this script')
  await('the page', function()
    return vim.endswith(vim.fn.expand('%'), '.overview.txt')
  end)
  same(table.concat(lines(), '\n') .. '\n', page)
end)

local REQUEST, COUNT = '# count the lines in a file', 'wc -l "${FILL_IN_FILE:?}"'

local function generate(line)
  act(line .. 'Ggra', 'Generate command: ' .. COUNT)
end

test('Generate command selects the placeholder and keeps all indentation', function()
  open({ 'if ready; then', '\t' .. REQUEST, '    ' .. COPY, 'fi' })
  vim.bo.expandtab = true
  generate(2)
  same(lines(), { 'if ready; then', '\t' .. REQUEST, '\t' .. COUNT, '    ' .. COPY, 'fi' })
  assert(vim.bo.expandtab and vim.snippet.active({ direction = 1 }))
  press('notes.txt<Esc>')
  same(lines()[3], '\twc -l "notes.txt"')
end)

test('Generate command works at the end of a file, with any line ending', function()
  for _, ending in ipairs({ '\n', '\r\n' }) do
    for _, last in ipairs({ ending, '' }) do
      open(vim.split(TAR .. ending .. '  ' .. REQUEST .. last, '\n'), 'b')
      vim.bo.fixendofline = false
      generate(2)
      press('notes.txt<Esc>')
      vim.cmd('silent write')
      local expected = table.concat({ TAR, '  ' .. REQUEST, '  wc -l "notes.txt"' }, ending)
      same(vim.fn.readblob(vim.fn.expand('%')), expected .. last)
    end
  end
end)

test('Generate command is one undo step', function()
  open({ REQUEST, TAR })
  generate(1)
  press('<Esc>')
  vim.cmd('silent undo')
  same(lines(), { REQUEST, TAR })
end)

test('settings apply without a restart', function()
  local client = open({ TAR })
  require('bash2com').configure({ inlayHints = true, hoverDetail = 'summary' })
  local hint = await('a hint', function()
    return vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  end)
  same(hint.inlay_hint.label, '— ' .. tar)
  same(hover(1, 0)[1], tar)
  assert(not vim.endswith(table.concat(hover(1, 0)), '◀'))
  same(vim.lsp.get_clients({ name = 'bash2com' })[1].id, client.id)
end)

local HOSTS = {
  dockerfile = { 'Dockerfile', 2, { 'FROM a', 'RUN ' .. TAR } },
  github = {
    '.github/workflows/a.yml',
    4,
    { 'jobs:', '  a:', '    steps:', '      - run: ' .. TAR },
  },
  gitlab = { '.gitlab-ci.yml', 3, { 'a:', '  script:', '    - ' .. TAR } },
  compose = { 'compose.yaml', 3, { 'services:', '  a:', '    command: ' .. TAR } },
  makefile = { 'Makefile', 2, { 'a:', '\t' .. TAR } },
  markdown = { 'a.md', 2, { '```sh', TAR, '```' } },
  npm = { 'package.json', 1, { '{"name": "é😀", "scripts": {"a": "' .. TAR .. '"}}' } },
  crontab = { 'crontab', 1, { '30 2 * * * ' .. TAR } },
  bats = { 'a.bats', 2, { '@test "a" {', '  run ' .. TAR, '}' } },
}

local function silent(client, line, column)
  vim.api.nvim_win_set_cursor(0, { line, column })
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync('textDocument/hover', params, 60000).result == nil
end

test('each host has hovers on its shell code, until it is turned off', function()
  for host, file in pairs(HOSTS) do
    local name, line, text = unpack(file)
    local client = open(text, '', name)
    local column = text[line]:find('tar')
    local shown = hover(line, column)[1]
    assert(vim.endswith(shown, tar:sub(2)), host .. ': ' .. shown)
    assert(host == 'crontab' or silent(client, 1, 1), host)
    require('bash2com').configure({ hosts = { [host] = false } })
    assert(silent(client, line, column), host)
    require('bash2com').configure({ hosts = { [host] = true } })
    assert(not silent(client, line, column), host)
  end
end)

test('a comment in a makefile has no tab, so make does not print it', function()
  open({ 'a:', '\t@' .. TAR }, '', 'rules.mk')
  act('2Gwgra', 'Generate comment')
  same(lines(), { 'a:', '# ' .. tar, '\t@' .. TAR })
end)

test('other JSON files are left alone', function()
  vim.cmd('silent edit! other.json')
  vim.wait(200)
  same(vim.lsp.get_clients({ name = 'bash2com', bufnr = 0 }), {})
end)

test(':checkhealth names the model', function()
  vim.cmd('silent checkhealth bash2com')
  local report = await('the report', function()
    local text = table.concat(lines(), '\n')
    return text:find('Model') and text
  end)
  assert(report:find('OK bash2com%-lsp %d') and report:find('OK Model %S+ on '), report)
  assert(not report:find('ERROR'), report)
end)

test('the help page opens', function()
  vim.cmd('help bash2com-settings')
  same(vim.fn.expand('%:t'), 'bash2com.txt')
end)
