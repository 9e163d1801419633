-- For wrk: requests the paths in a file, one after another.
local requests, sent = {}, 0

function init(arguments)
    for path in io.lines(arguments[1]) do
        requests[#requests + 1] = wrk.format("GET", path)
    end
end

function request()
    sent = sent + 1
    return requests[sent % #requests + 1]
end
